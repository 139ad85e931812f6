clothes:
  tops:
  - T-shirt
  - shirt
  - pullover
  - coat
  other clothes:
  - dress
  - trousers
shoes:
- sandal
- sneaker
- ankle boot
accessories:
- bag
