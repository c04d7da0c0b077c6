# The type decides whether several servers can have the volume at once.
name: quorum
size: 1
volumeType: multiattach
region: RegionTwo
