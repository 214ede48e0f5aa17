"""What takes the server's place in a static site. It runs in a web worker, with no threads or processes."""
