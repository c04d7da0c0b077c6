# Three small instances in one zone.
name: workers
serviceAccountId: group-manager
scalePolicy:
  fixedScale: {size: 3}
allocationPolicy:
  zones: [ru-central1-a]
deployPolicy: {maxUnavailable: 2, maxExpansion: 2, maxCreating: 2, maxDeleting: 2}
instanceTemplate:
  platformId: standard-v1
  resources: {cores: 2, memory: 1, coreFraction: 20}
  bootDisk:
    mode: READ_WRITE
    initializeParams:
      # A family: its newest image now, and no change when a newer one comes out.
      imageId: ubuntu-2404-lts
      size: 4
  networkInterfaces:
    - networkId: default
      subnetIds: [default-ru-central1-a]
  networkSettings:
    - type: STANDARD
  labels: {role: worker, team: data}
  metadata:
    queue: "{queue}"
    ssh-keys: "ubuntu:ssh-ed25519 AAAA-your-public-key you@example.com"
variables: {queue: thumbnails, retries: "3"}
# With true, a delete is refused until this is turned off again.
deletionProtection: false
