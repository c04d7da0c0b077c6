# Boots an existing volume. To boot a snapshot, first make a volume of it: scaleway.volume/from-snapshot.yaml.
name: restored-1
type: PRO2-XXS
rootVolume:
  volumeId: old-uploads
