package history

import bolt "go.etcd.io/bbolt"

func shedPages(*bolt.Tx) {}
