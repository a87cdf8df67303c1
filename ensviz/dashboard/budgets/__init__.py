"""Draw the main screen when it is about budgets of bytes, in the view for shipping."""
