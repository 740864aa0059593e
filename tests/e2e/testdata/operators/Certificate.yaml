- generation: 1
  to: own
  writes:
  - afterMilliseconds: 16
    status:
      conditions:
      - message: Issuing certificate as Secret does not exist
        observedGeneration: 1
        reason: DoesNotExist
        status: "False"
        type: Ready
  - afterMilliseconds: 60
    status:
      conditions:
      - message: Issuing certificate as Secret does not exist
        observedGeneration: 1
        reason: DoesNotExist
        status: "False"
        type: Ready
      - message: Issuing certificate as Secret does not exist
        observedGeneration: 1
        reason: DoesNotExist
        status: "True"
        type: Issuing
  - afterMilliseconds: 157
    status:
      conditions:
      - message: Issuing certificate as Secret does not exist
        observedGeneration: 1
        reason: DoesNotExist
        status: "False"
        type: Ready
      - message: Issuing certificate as Secret does not exist
        observedGeneration: 1
        reason: DoesNotExist
        status: "True"
        type: Issuing
      nextPrivateKeySecretName: web-9h9l2
  - afterMilliseconds: 210
    kind: CertificateRequest
    name: web-1
  - afterMilliseconds: 258
    kind: CertificateRequest
    name: web-1
    status:
      conditions:
      - message: Certificate request has been approved by cert-manager.io
        reason: cert-manager.io
        status: "True"
        type: Approved
  - afterMilliseconds: 323
    kind: CertificateRequest
    name: web-1
    status:
      conditions:
      - message: Certificate request has been approved by cert-manager.io
        reason: cert-manager.io
        status: "True"
        type: Approved
      - message: Referenced issuer does not have a Ready status condition
        reason: Pending
        status: "False"
        type: Ready
  - afterMilliseconds: 367
    kind: CertificateRequest
    name: web-1
    status:
      conditions:
      - message: Certificate request has been approved by cert-manager.io
        reason: cert-manager.io
        status: "True"
        type: Approved
      - message: Certificate fetched from issuer successfully
        reason: Issued
        status: "True"
        type: Ready
  - afterMilliseconds: 440
    status:
      conditions:
      - message: Certificate is up to date and has not expired
        observedGeneration: 1
        reason: Ready
        status: "True"
        type: Ready
      - message: Issuing certificate as Secret does not exist
        observedGeneration: 1
        reason: DoesNotExist
        status: "True"
        type: Issuing
      nextPrivateKeySecretName: web-9h9l2
      notAfter: "2027-04-04T18:29:41Z"
      notBefore: "2027-01-04T18:29:41Z"
      renewalTime: "2027-03-05T18:29:41Z"
  - afterMilliseconds: 547
    status:
      conditions:
      - message: Certificate is up to date and has not expired
        observedGeneration: 1
        reason: Ready
        status: "True"
        type: Ready
      nextPrivateKeySecretName: web-9h9l2
      notAfter: "2027-04-04T18:29:41Z"
      notBefore: "2027-01-04T18:29:41Z"
      renewalTime: "2027-03-05T18:29:41Z"
      revision: 1
  - afterMilliseconds: 629
    status:
      conditions:
      - message: Certificate is up to date and has not expired
        observedGeneration: 1
        reason: Ready
        status: "True"
        type: Ready
      notAfter: "2027-04-04T18:29:41Z"
      notBefore: "2027-01-04T18:29:41Z"
      renewalTime: "2027-03-05T18:29:41Z"
      revision: 1
- generation: 2
  to: own
  writes:
  - afterMilliseconds: 6
    status:
      conditions:
      - message: Certificate is up to date and has not expired
        observedGeneration: 1
        reason: Ready
        status: "True"
        type: Ready
      - message: 'Fields on existing CertificateRequest resource not up to date: [spec.commonName]'
        observedGeneration: 2
        reason: RequestChanged
        status: "True"
        type: Issuing
      notAfter: "2027-04-04T18:29:41Z"
      notBefore: "2027-01-04T18:29:41Z"
      renewalTime: "2027-03-05T18:29:41Z"
      revision: 1
  - afterMilliseconds: 60
    status:
      conditions:
      - message: 'Fields on existing CertificateRequest resource not up to date: [spec.commonName]'
        observedGeneration: 2
        reason: RequestChanged
        status: "False"
        type: Ready
      - message: 'Fields on existing CertificateRequest resource not up to date: [spec.commonName]'
        observedGeneration: 2
        reason: RequestChanged
        status: "True"
        type: Issuing
      notAfter: "2027-04-04T18:29:41Z"
      notBefore: "2027-01-04T18:29:41Z"
      renewalTime: "2027-03-05T18:29:41Z"
      revision: 1
  - afterMilliseconds: 89
    status:
      conditions:
      - message: 'Fields on existing CertificateRequest resource not up to date: [spec.commonName]'
        observedGeneration: 2
        reason: RequestChanged
        status: "False"
        type: Ready
      - message: 'Fields on existing CertificateRequest resource not up to date: [spec.commonName]'
        observedGeneration: 2
        reason: RequestChanged
        status: "True"
        type: Issuing
      nextPrivateKeySecretName: web-6k7tr
      notAfter: "2027-04-04T18:29:41Z"
      notBefore: "2027-01-04T18:29:41Z"
      renewalTime: "2027-03-05T18:29:41Z"
      revision: 1
  - afterMilliseconds: 137
    kind: CertificateRequest
    name: web-2
  - afterMilliseconds: 164
    kind: CertificateRequest
    name: web-2
    status:
      conditions:
      - message: Certificate request has been approved by cert-manager.io
        reason: cert-manager.io
        status: "True"
        type: Approved
  - afterMilliseconds: 177
    kind: CertificateRequest
    name: web-2
    status:
      conditions:
      - message: Certificate request has been approved by cert-manager.io
        reason: cert-manager.io
        status: "True"
        type: Approved
      - message: Certificate fetched from issuer successfully
        reason: Issued
        status: "True"
        type: Ready
  - afterMilliseconds: 259
    status:
      conditions:
      - message: Secret contains a private key that does not match the current CertificateRequest
        observedGeneration: 2
        reason: SecretMismatch
        status: "False"
        type: Ready
      - message: 'Fields on existing CertificateRequest resource not up to date: [spec.commonName]'
        observedGeneration: 2
        reason: RequestChanged
        status: "True"
        type: Issuing
      nextPrivateKeySecretName: web-6k7tr
      notAfter: "2027-04-04T18:29:43Z"
      notBefore: "2027-01-04T18:29:43Z"
      renewalTime: "2027-03-05T18:29:43Z"
      revision: 1
  - afterMilliseconds: 325
    status:
      conditions:
      - message: Secret contains a private key that does not match the current CertificateRequest
        observedGeneration: 2
        reason: SecretMismatch
        status: "False"
        type: Ready
      nextPrivateKeySecretName: web-6k7tr
      notAfter: "2027-04-04T18:29:43Z"
      notBefore: "2027-01-04T18:29:43Z"
      renewalTime: "2027-03-05T18:29:43Z"
      revision: 2
  - afterMilliseconds: 351
    status:
      conditions:
      - message: Certificate is up to date and has not expired
        observedGeneration: 2
        reason: Ready
        status: "True"
        type: Ready
      nextPrivateKeySecretName: web-6k7tr
      notAfter: "2027-04-04T18:29:43Z"
      notBefore: "2027-01-04T18:29:43Z"
      renewalTime: "2027-03-05T18:29:43Z"
      revision: 2
  - afterMilliseconds: 420
    status:
      conditions:
      - message: Certificate is up to date and has not expired
        observedGeneration: 2
        reason: Ready
        status: "True"
        type: Ready
      notAfter: "2027-04-04T18:29:43Z"
      notBefore: "2027-01-04T18:29:43Z"
      renewalTime: "2027-03-05T18:29:43Z"
      revision: 2
- generation: 3
  to: absent
  writes:
  - afterMilliseconds: 18
    status:
      conditions:
      - message: Issuing certificate as Secret was previously issued by "Issuer.cert-manager.io/own"
        observedGeneration: 3
        reason: IncorrectIssuer
        status: "False"
        type: Ready
      notAfter: "2027-04-04T18:29:43Z"
      notBefore: "2027-01-04T18:29:43Z"
      renewalTime: "2027-03-05T18:29:43Z"
      revision: 2
  - afterMilliseconds: 50
    status:
      conditions:
      - message: Issuing certificate as Secret was previously issued by "Issuer.cert-manager.io/own"
        observedGeneration: 3
        reason: IncorrectIssuer
        status: "False"
        type: Ready
      - message: Issuing certificate as Secret was previously issued by "Issuer.cert-manager.io/own"
        observedGeneration: 3
        reason: IncorrectIssuer
        status: "True"
        type: Issuing
      notAfter: "2027-04-04T18:29:43Z"
      notBefore: "2027-01-04T18:29:43Z"
      renewalTime: "2027-03-05T18:29:43Z"
      revision: 2
  - afterMilliseconds: 90
    status:
      conditions:
      - message: Issuing certificate as Secret was previously issued by "Issuer.cert-manager.io/own"
        observedGeneration: 3
        reason: IncorrectIssuer
        status: "False"
        type: Ready
      - message: Issuing certificate as Secret was previously issued by "Issuer.cert-manager.io/own"
        observedGeneration: 3
        reason: IncorrectIssuer
        status: "True"
        type: Issuing
      nextPrivateKeySecretName: web-tt5pm
      notAfter: "2027-04-04T18:29:43Z"
      notBefore: "2027-01-04T18:29:43Z"
      renewalTime: "2027-03-05T18:29:43Z"
      revision: 2
  - afterMilliseconds: 109
    kind: CertificateRequest
    name: web-3
  - afterMilliseconds: 136
    kind: CertificateRequest
    name: web-3
    status:
      conditions:
      - message: Certificate request has been approved by cert-manager.io
        reason: cert-manager.io
        status: "True"
        type: Approved
  - afterMilliseconds: 159
    kind: CertificateRequest
    name: web-3
    status:
      conditions:
      - message: Certificate request has been approved by cert-manager.io
        reason: cert-manager.io
        status: "True"
        type: Approved
      - message: 'Referenced "Issuer" not found: issuer.cert-manager.io "absent" not
          found'
        reason: Pending
        status: "False"
        type: Ready
- generation: 4
  to: own
  writes:
  - afterMilliseconds: 24
    deleted: true
    kind: CertificateRequest
    name: web-3
    status:
      conditions:
      - message: Certificate request has been approved by cert-manager.io
        reason: cert-manager.io
        status: "True"
        type: Approved
      - message: 'Referenced "Issuer" not found: issuer.cert-manager.io "absent" not
          found'
        reason: Pending
        status: "False"
        type: Ready
  - afterMilliseconds: 20
    status:
      conditions:
      - message: Certificate is up to date and has not expired
        observedGeneration: 4
        reason: Ready
        status: "True"
        type: Ready
      - message: Issuing certificate as Secret was previously issued by "Issuer.cert-manager.io/own"
        observedGeneration: 3
        reason: IncorrectIssuer
        status: "True"
        type: Issuing
      nextPrivateKeySecretName: web-tt5pm
      notAfter: "2027-04-04T18:29:43Z"
      notBefore: "2027-01-04T18:29:43Z"
      renewalTime: "2027-03-05T18:29:43Z"
      revision: 2
  - afterMilliseconds: 40
    kind: CertificateRequest
    name: web-3
  - afterMilliseconds: 67
    kind: CertificateRequest
    name: web-3
    status:
      conditions:
      - message: Certificate request has been approved by cert-manager.io
        reason: cert-manager.io
        status: "True"
        type: Approved
  - afterMilliseconds: 98
    kind: CertificateRequest
    name: web-3
    status:
      conditions:
      - message: Certificate request has been approved by cert-manager.io
        reason: cert-manager.io
        status: "True"
        type: Approved
      - message: Certificate fetched from issuer successfully
        reason: Issued
        status: "True"
        type: Ready
  - afterMilliseconds: 156
    status:
      conditions:
      - message: Secret contains a private key that does not match the current CertificateRequest
        observedGeneration: 4
        reason: SecretMismatch
        status: "False"
        type: Ready
      - message: Issuing certificate as Secret was previously issued by "Issuer.cert-manager.io/own"
        observedGeneration: 3
        reason: IncorrectIssuer
        status: "True"
        type: Issuing
      nextPrivateKeySecretName: web-tt5pm
      notAfter: "2027-04-04T18:29:54Z"
      notBefore: "2027-01-04T18:29:54Z"
      renewalTime: "2027-03-05T18:29:54Z"
      revision: 2
  - afterMilliseconds: 189
    status:
      conditions:
      - message: Secret contains a private key that does not match the current CertificateRequest
        observedGeneration: 4
        reason: SecretMismatch
        status: "False"
        type: Ready
      nextPrivateKeySecretName: web-tt5pm
      notAfter: "2027-04-04T18:29:54Z"
      notBefore: "2027-01-04T18:29:54Z"
      renewalTime: "2027-03-05T18:29:54Z"
      revision: 3
  - afterMilliseconds: 202
    status:
      conditions:
      - message: Certificate is up to date and has not expired
        observedGeneration: 4
        reason: Ready
        status: "True"
        type: Ready
      nextPrivateKeySecretName: web-tt5pm
      notAfter: "2027-04-04T18:29:54Z"
      notBefore: "2027-01-04T18:29:54Z"
      renewalTime: "2027-03-05T18:29:54Z"
      revision: 3
  - afterMilliseconds: 262
    status:
      conditions:
      - message: Certificate is up to date and has not expired
        observedGeneration: 4
        reason: Ready
        status: "True"
        type: Ready
      notAfter: "2027-04-04T18:29:54Z"
      notBefore: "2027-01-04T18:29:54Z"
      renewalTime: "2027-03-05T18:29:54Z"
      revision: 3
