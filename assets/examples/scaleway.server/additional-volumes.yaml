# A server with a second disk. Both disks outlive it.
name: archive-1
type: DEV1-S
image: ubuntu_jammy
tags: [archive, internal]
rootVolume:
  deleteOnTermination: false
additionalVolumeIds: [old-uploads]
