package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback lets the disk work while the rest of the file is encoded. It
// is only a hint: the sync at the end reports any failure.
func startWriteback(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE)
}
