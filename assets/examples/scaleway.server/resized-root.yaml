# The image on a larger Block volume. b_ssd is the former name of sbs_volume.
name: build-1
type: PRO2-XXS
image: ubuntu_jammy
rootVolume:
  sizeInGb: 100
  volumeType: b_ssd
