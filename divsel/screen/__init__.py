"""The walk, which alone holds the hidden labels, and the orders in which rows leave."""
