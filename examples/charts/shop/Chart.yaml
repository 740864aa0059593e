apiVersion: v2
name: shop
description: A database, a migration hook and six services.
version: 1.0.0
