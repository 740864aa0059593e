- generation: 1
  to: ""
  writes:
  - afterMilliseconds: 0
    status:
      observedGeneration: -1
  - afterMilliseconds: 763
    status:
      conditions:
      - message: 'processing object: new generation -1 -> 1'
        observedGeneration: 1
        reason: Progressing
        status: "True"
        type: Reconciling
      - message: 'processing object: new generation -1 -> 1'
        observedGeneration: 1
        reason: Progressing
        status: Unknown
        type: Ready
      observedGeneration: -1
  - afterMilliseconds: 771
    status:
      conditions:
      - message: building artifact
        observedGeneration: 1
        reason: Progressing
        status: "True"
        type: Reconciling
      - message: building artifact
        observedGeneration: 1
        reason: Progressing
        status: Unknown
        type: Ready
      observedGeneration: -1
  - afterMilliseconds: 776
    status:
      conditions:
      - message: 'building artifact: new index revision ''sha256:19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7'''
        observedGeneration: 1
        reason: Progressing
        status: "True"
        type: Reconciling
      - message: 'building artifact: new index revision ''sha256:19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7'''
        observedGeneration: 1
        reason: Progressing
        status: Unknown
        type: Ready
      observedGeneration: -1
  - afterMilliseconds: 783
    status:
      conditions:
      - message: 'stored artifact: revision ''sha256:19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7'''
        observedGeneration: 1
        reason: Succeeded
        status: "True"
        type: Ready
      - message: 'stored artifact: revision ''sha256:19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7'''
        observedGeneration: 1
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: -1
  - afterMilliseconds: 787
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7.yaml
        revision: sha256:19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7.yaml
      conditions:
      - message: 'stored artifact: revision ''sha256:19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7'''
        observedGeneration: 1
        reason: Succeeded
        status: "True"
        type: Ready
      - message: 'stored artifact: revision ''sha256:19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7'''
        observedGeneration: 1
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 1
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
- generation: 2
  to: ""
  writes:
  - afterMilliseconds: 4
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7.yaml
        revision: sha256:19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7.yaml
      conditions:
      - message: 'processing object: new generation 1 -> 2'
        observedGeneration: 2
        reason: Progressing
        status: "True"
        type: Reconciling
      - message: 'stored artifact: revision ''sha256:19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7'''
        observedGeneration: 1
        reason: Succeeded
        status: "True"
        type: Ready
      - message: 'stored artifact: revision ''sha256:19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7'''
        observedGeneration: 1
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 1
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
  - afterMilliseconds: 12
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7.yaml
        revision: sha256:19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7.yaml
      conditions:
      - message: 'building artifact: new index revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Progressing
        status: "True"
        type: Reconciling
      - message: 'building artifact: new index revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Progressing
        status: Unknown
        type: Ready
      - message: new index revision 'sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'
        observedGeneration: 2
        reason: NewRevision
        status: "True"
        type: ArtifactOutdated
      - message: 'stored artifact: revision ''sha256:19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7'''
        observedGeneration: 1
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 1
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
  - afterMilliseconds: 16
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7.yaml
        revision: sha256:19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-19614682a5485a1172131ddfeed436a1fe957dea0b5a8906b585c3c6b56f46e7.yaml
      conditions:
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: Ready
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 1
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
  - afterMilliseconds: 20
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
        revision: sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
      conditions:
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: Ready
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 2
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
- generation: 3
  to: ""
  writes:
  - afterMilliseconds: 5
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
        revision: sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
      conditions:
      - message: 'processing object: new generation 2 -> 3'
        observedGeneration: 3
        reason: Progressing
        status: "True"
        type: Reconciling
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: Ready
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 2
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
  - afterMilliseconds: 13
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
        revision: sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
      conditions:
      - message: 'processing object: new generation 2 -> 3'
        observedGeneration: 3
        reason: ProgressingWithRetry
        status: "True"
        type: Reconciling
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "False"
        type: Ready
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "True"
        type: FetchFailed
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 2
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
  - afterMilliseconds: 771
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
        revision: sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
      conditions:
      - message: 'processing object: new generation 2 -> 3'
        observedGeneration: 3
        reason: Progressing
        status: "True"
        type: Reconciling
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "False"
        type: Ready
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "True"
        type: FetchFailed
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 2
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
  - afterMilliseconds: 778
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
        revision: sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
      conditions:
      - message: 'processing object: new generation 2 -> 3'
        observedGeneration: 3
        reason: ProgressingWithRetry
        status: "True"
        type: Reconciling
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "False"
        type: Ready
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "True"
        type: FetchFailed
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 2
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
  - afterMilliseconds: 2287
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
        revision: sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
      conditions:
      - message: 'processing object: new generation 2 -> 3'
        observedGeneration: 3
        reason: Progressing
        status: "True"
        type: Reconciling
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "False"
        type: Ready
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "True"
        type: FetchFailed
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 2
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
  - afterMilliseconds: 2293
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
        revision: sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
      conditions:
      - message: 'processing object: new generation 2 -> 3'
        observedGeneration: 3
        reason: ProgressingWithRetry
        status: "True"
        type: Reconciling
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "False"
        type: Ready
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "True"
        type: FetchFailed
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 2
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
  - afterMilliseconds: 5301
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
        revision: sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
      conditions:
      - message: 'processing object: new generation 2 -> 3'
        observedGeneration: 3
        reason: Progressing
        status: "True"
        type: Reconciling
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "False"
        type: Ready
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "True"
        type: FetchFailed
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 2
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
  - afterMilliseconds: 5310
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
        revision: sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
      conditions:
      - message: 'processing object: new generation 2 -> 3'
        observedGeneration: 3
        reason: ProgressingWithRetry
        status: "True"
        type: Reconciling
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "False"
        type: Ready
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "True"
        type: FetchFailed
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 2
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
  - afterMilliseconds: 11320
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
        revision: sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
      conditions:
      - message: 'processing object: new generation 2 -> 3'
        observedGeneration: 3
        reason: Progressing
        status: "True"
        type: Reconciling
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "False"
        type: Ready
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "True"
        type: FetchFailed
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 2
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
  - afterMilliseconds: 11331
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
        revision: sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
      conditions:
      - message: 'processing object: new generation 2 -> 3'
        observedGeneration: 3
        reason: ProgressingWithRetry
        status: "True"
        type: Reconciling
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "False"
        type: Ready
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "True"
        type: FetchFailed
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 2
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
- generation: 4
  to: ""
  writes:
  - afterMilliseconds: 4
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
        revision: sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
      conditions:
      - message: 'processing object: new generation 2 -> 4'
        observedGeneration: 4
        reason: Progressing
        status: "True"
        type: Reconciling
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "False"
        type: Ready
      - message: 'failed to fetch Helm repository index: failed to cache index to
          temporary file: failed to fetch http://127.0.0.1:8099/absent/index.yaml
          : 404 Not Found'
        observedGeneration: 3
        reason: Failed
        status: "True"
        type: FetchFailed
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 2
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 2
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
  - afterMilliseconds: 10
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
        revision: sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
      conditions:
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 4
        reason: Succeeded
        status: "True"
        type: Ready
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 4
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 2
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
  - afterMilliseconds: 13
    status:
      artifact:
        digest: sha256:ac30350fb12653612bd49c1a109f303bbd35e39a24edd88a9bd475ffbaebe6fc
        lastUpdateTime: "2027-01-04T22:21:24Z"
        path: helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
        revision: sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d
        size: 80
        url: http://127.0.0.1:8188/helmrepository/lab/web/index-06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d.yaml
      conditions:
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 4
        reason: Succeeded
        status: "True"
        type: Ready
      - message: 'stored artifact: revision ''sha256:06e25ae9aabe99694c00b81aad76848cf441f5f8274834657530b77d2f91097d'''
        observedGeneration: 4
        reason: Succeeded
        status: "True"
        type: ArtifactInStorage
      observedGeneration: 4
      url: http://127.0.0.1:8188/helmrepository/lab/web/index.yaml
