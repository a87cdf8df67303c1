"""The dashboard: `streamlit run app.py`."""

import sys

import streamlit as st

from ensviz.dashboard.main import main
from ensviz.dashboard.server.gate import passcode
from ensviz.dashboard.server.streamlit_internals import is_bare_script
from ensviz.dashboard.server.web import MIDDLEWARE, ROUTES, lifespan

if any(word.startswith("--passcode") for word in sys.argv[1:]):
    print("ensviz: app.py takes no options. Set ENSVIZ_PASSCODE instead.", file=sys.stderr)
    sys.exit(2)

app = st.App(main, routes=ROUTES, middleware=MIDDLEWARE, lifespan=lifespan)

if __name__ == "__main__" and not is_bare_script():
    # Run as a plain script, as Streamlit's AppTest does, so there is no gate.
    if passcode():
        st.error("Started this way, ensviz cannot ask for its passcode. Start it with `ensviz`.")
    else:
        main()
