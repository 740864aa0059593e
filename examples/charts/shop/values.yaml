# The tag of every service's image. Change it to see an upgrade.
tag: "1.27"
services: [cart, catalog, checkout, orders, search, storefront]
apiKey: ""
resources:
  requests: {memory: 32Mi}
  limits: {cpu: 100m}
