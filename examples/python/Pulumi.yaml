name: shop
description: A database, a migration hook and six services, upgraded two at a time.
runtime:
  name: python
  options:
    virtualenv: venv
