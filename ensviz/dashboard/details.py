def show(result):
    pass
