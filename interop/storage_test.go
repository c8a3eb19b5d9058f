//go:build interop

package interop_test

import (
	"testing"

	"github.com/hudi-go/hudi/interop/servers"
	"github.com/hudi-go/hudi/storage/storagetest"
)

func TestStorageS3(t *testing.T) {
	storagetest.Run(t, servers.S3(t).Open)
}
func TestStorageGCS(t *testing.T)   { storagetest.Run(t, servers.GCS(t).Open) }
func TestStorageAzure(t *testing.T) { storagetest.Run(t, servers.Azure(t).Open) }
func TestStorageHDFS(t *testing.T)  { storagetest.Run(t, servers.HDFS(t).Open) }
