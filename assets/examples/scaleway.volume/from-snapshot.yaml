# A copy of last week's database, at the snapshot's size.
name: db-1-restored
fromSnapshotId: db-1-weekly
