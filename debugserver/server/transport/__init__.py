"""The server's thread: sockets, and who may use them. Nothing here touches the world."""
