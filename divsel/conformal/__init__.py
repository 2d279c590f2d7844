"""The screen and its guarantee: the certificate, the walk and its view, orders and stopping."""
