"""The whole debugger as a static site. `browser/` runs in the visitor's browser, and the rest builds it.

A scene's code runs three levels below the page, where it can reach neither a host nor the stored work:

    the page, with the usual scripts and a message port for its socket
      sandbox.html, whose policy allows no connection
        a sandboxed frame, which has no origin
          a web worker, in which Pyodide runs `browser/`
"""
