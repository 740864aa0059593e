- generation: 1
  to: ""
  writes:
  - afterMilliseconds: 78
    status:
      applied: true
      observedGeneration: 1
- generation: 2
  to: ""
  writes:
  - afterMilliseconds: 30
    status:
      applied: true
      observedGeneration: 2
- generation: 3
  to: ""
  writes:
  - afterMilliseconds: 20
    status:
      applied: false
      message: 'while altering database "shop" owner to absent: ERROR: role "absent"
        does not exist (SQLSTATE 42704)'
      observedGeneration: 2
- generation: 4
  to: ""
  writes:
  - afterMilliseconds: 8
    status:
      applied: true
      observedGeneration: 4
