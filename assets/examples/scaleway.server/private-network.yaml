# A server that only its private network can reach.
name: cache-1
type: DEV1-S
image: ubuntu_jammy
privateNetworks:
  - pnId: backend
