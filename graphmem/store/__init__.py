"""The two databases behind one interface, and the records they hold."""
