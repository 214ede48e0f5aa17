"""The debugger: command line, web app, scene runner and views."""
