apiVersion: v2
name: notes
description: Keeps lines of text in PostgreSQL
version: 1.0.0
