"""One way to answer each question: an error rate, or a plate."""
