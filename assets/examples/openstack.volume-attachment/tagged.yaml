# The guest finds the disk by its tag, in the metadata service. The device is only a wish.
instanceId: app-2
volumeId: scratch-2
tag: logs
device: /dev/vdf
region: RegionOne
vendorOptions:
  ignoreVolumeConfirmation: false
