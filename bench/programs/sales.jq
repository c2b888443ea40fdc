# Picks the orders that were kept out of an export, and reshapes them for a sales report.
map(
  select(.status != "returned")
  | {id, date, customer, tags: (.note | split(" ")), cents: ([.items[] | .quantity * .cents] | add)}
)
