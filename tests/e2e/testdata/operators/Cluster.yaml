- generation: 1
  to: ""
  writes:
  - afterMilliseconds: 3
    status:
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
  - afterMilliseconds: 7
    status:
      image: localhost/postgres:17.1
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
  - afterMilliseconds: 656
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has not been bootstrapped yet
        reason: BootstrapPending
        status: "False"
        type: Initialized
      configMapResourceVersion: {}
      image: localhost/postgres:17.1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      poolerIntegrations:
        pgBouncerIntegration: {}
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      topology:
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 660
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has not been bootstrapped yet
        reason: BootstrapPending
        status: "False"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      configMapResourceVersion: {}
      image: localhost/postgres:17.1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      poolerIntegrations:
        pgBouncerIntegration: {}
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      topology:
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 669
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has not been bootstrapped yet
        reason: BootstrapPending
        status: "False"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      configMapResourceVersion: {}
      image: localhost/postgres:17.1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      poolerIntegrations:
        pgBouncerIntegration: {}
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      topology:
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 673
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has not been bootstrapped yet
        reason: BootstrapPending
        status: "False"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      configMapResourceVersion: {}
      image: localhost/postgres:17.1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Setting up primary
      phaseReason: Creating primary instance web-1
      poolerIntegrations:
        pgBouncerIntegration: {}
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      topology:
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 698
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      configMapResourceVersion: {}
      image: localhost/postgres:17.1
      initializingPVC:
      - web-1
      instanceNames:
      - web-1
      instances: 1
      jobCount: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Setting up primary
      phaseReason: Creating primary instance web-1
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      topology:
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 7565
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      configMapResourceVersion: {}
      danglingPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      jobCount: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Setting up primary
      phaseReason: Creating primary instance web-1
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      topology:
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 7601
    image: localhost/postgres:17.1
    kind: Pod
    name: web-1
  - afterMilliseconds: 7654
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      configMapResourceVersion: {}
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        failed:
        - web-1
      jobCount: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Setting up primary
      phaseReason: Creating primary instance web-1
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 7688
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      configMapResourceVersion: {}
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        failed:
        - web-1
      jobCount: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Waiting for the instances to become active
      phaseReason: Some instances are not yet active. Please wait.
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 10529
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      configMapResourceVersion: {}
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        replicating:
        - web-1
      jobCount: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Waiting for the instances to become active
      phaseReason: Some instances are not yet active. Please wait.
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 10624
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        replicating:
        - web-1
      jobCount: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Waiting for the instances to become active
      phaseReason: Some instances are not yet active. Please wait.
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 10786
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        replicating:
        - web-1
      jobCount: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Waiting for the instances to become active
      phaseReason: Some instances are not yet active. Please wait.
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 10992
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesReportedState:
        web-1:
          ip: 10.244.0.5
          isPrimary: true
          timeLineID: 1
      instancesStatus:
        replicating:
        - web-1
      jobCount: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Waiting for the instances to become active
      phaseReason: Some instances are not yet active. Please wait.
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727080753856409616"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 18502
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesReportedState:
        web-1:
          ip: 10.244.0.5
          isPrimary: true
          timeLineID: 1
      instancesStatus:
        healthy:
        - web-1
      jobCount: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Waiting for the instances to become active
      phaseReason: Some instances are not yet active. Please wait.
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727080753856409616"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 18576
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster is Ready
        reason: ClusterIsReady
        status: "True"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesReportedState:
        web-1:
          ip: 10.244.0.5
          isPrimary: true
          timeLineID: 1
      instancesStatus:
        healthy:
        - web-1
      jobCount: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Cluster in healthy state
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727080753856409616"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 18606
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster is Ready
        reason: ClusterIsReady
        status: "True"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesReportedState:
        web-1:
          ip: 10.244.0.5
          isPrimary: true
          timeLineID: 1
      instancesStatus:
        healthy:
        - web-1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Cluster in healthy state
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727080753856409616"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
- generation: 2
  to: ""
  writes:
  - afterMilliseconds: 8
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster is Ready
        reason: ClusterIsReady
        status: "True"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesReportedState:
        web-1:
          ip: 10.244.0.5
          isPrimary: true
          timeLineID: 1
      instancesStatus:
        healthy:
        - web-1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Cluster in healthy state
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727080753856409616"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 78
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesReportedState:
        web-1:
          ip: 10.244.0.5
          isPrimary: true
          timeLineID: 1
      instancesStatus:
        healthy:
        - web-1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727080753856409616"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 113
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesReportedState:
        web-1:
          ip: 10.244.0.5
          isPrimary: true
          timeLineID: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727080753856409616"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 127
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 2409
    deleted: true
    image: localhost/postgres:17.1
    kind: Pod
    name: web-1
  - afterMilliseconds: 2427
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      danglingPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 2444
    image: localhost/postgres:17.2
    kind: Pod
    name: web-1
  - afterMilliseconds: 2472
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        failed:
        - web-1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 4425
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        replicating:
        - web-1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 4541
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesReportedState:
        web-1:
          ip: 10.244.0.6
          isPrimary: true
          timeLineID: 1
      instancesStatus:
        replicating:
        - web-1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727080753856409616"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 13450
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesReportedState:
        web-1:
          ip: 10.244.0.6
          isPrimary: true
          timeLineID: 1
      instancesStatus:
        healthy:
        - web-1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727080753856409616"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 13498
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster is Ready
        reason: ClusterIsReady
        status: "True"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesReportedState:
        web-1:
          ip: 10.244.0.6
          isPrimary: true
          timeLineID: 1
      instancesStatus:
        healthy:
        - web-1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Cluster in healthy state
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727080753856409616"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
- generation: 3
  to: ""
  writes:
  - afterMilliseconds: 8
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster is Ready
        reason: ClusterIsReady
        status: "True"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.3
      instanceNames:
      - web-1
      instances: 1
      instancesReportedState:
        web-1:
          ip: 10.244.0.6
          isPrimary: true
          timeLineID: 1
      instancesStatus:
        healthy:
        - web-1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.3
        majorVersion: 17
      phase: Cluster in healthy state
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727080753856409616"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 74
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.3
      instanceNames:
      - web-1
      instances: 1
      instancesReportedState:
        web-1:
          ip: 10.244.0.6
          isPrimary: true
          timeLineID: 1
      instancesStatus:
        healthy:
        - web-1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.3
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727080753856409616"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 119
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.3
      instanceNames:
      - web-1
      instances: 1
      instancesReportedState:
        web-1:
          ip: 10.244.0.6
          isPrimary: true
          timeLineID: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.3
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727080753856409616"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 125
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.3
      instanceNames:
      - web-1
      instances: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.3
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 2514
    deleted: true
    image: localhost/postgres:17.2
    kind: Pod
    name: web-1
  - afterMilliseconds: 2554
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      danglingPVC:
      - web-1
      image: localhost/postgres:17.3
      instanceNames:
      - web-1
      instances: 1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.3
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        successfullyExtracted: true
      writeService: web-rw
  - afterMilliseconds: 2578
    image: localhost/postgres:17.3
    kind: Pod
    name: web-1
    unpullable: true
  - afterMilliseconds: 2609
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.3
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        failed:
        - web-1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.3
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
- generation: 4
  to: ""
  writes:
  - afterMilliseconds: 8
    status:
      availableArchitectures:
      - goArch: amd64
        hash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      certificates:
        clientCASecret: web-ca
        expirations:
          web-ca: 2027-04-04 22:14:41 +0000 UTC
          web-replication: 2027-04-04 22:14:41 +0000 UTC
          web-server: 2027-04-04 22:14:41 +0000 UTC
        replicationTLSSecret: web-replication
        serverAltDNSNames:
        - web-rw
        - web-rw.lab
        - web-rw.lab.svc
        - web-rw.lab.svc.cluster.local
        - web-r
        - web-r.lab
        - web-r.lab.svc
        - web-r.lab.svc.cluster.local
        - web-ro
        - web-ro.lab
        - web-ro.lab.svc
        - web-ro.lab.svc.cluster.local
        serverCASecret: web-ca
        serverTLSSecret: web-server
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      configMapResourceVersion: {}
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:19:52.323759Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        failed:
        - web-1
      managedRolesStatus: {}
      operatorCertificateFingerprint: 88350c451a27d9b6add105f50fb0e23081f54cc37206c73e7ec64262e34618f2
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      poolerIntegrations:
        pgBouncerIntegration: {}
      pvcCount: 1
      readService: web-r
      secretsResourceVersion:
        applicationSecretVersion: "308"
        clientCaSecretVersion: "305"
        replicationSecretVersion: "307"
        serverCaSecretVersion: "305"
        serverSecretVersion: "306"
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:19:42.369228Z"
      timelineID: 1
      topology:
        instances:
          web-1: {}
        nodesUsed: 1
        successfullyExtracted: true
      writeService: web-rw
