package azure

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"

	"github.com/hudi-go/hudi/storage/internal/object"
)

func bodyOf(data []byte) io.ReadSeekCloser { return streaming.NopCloser(bytes.NewReader(data)) }

func digest(data []byte) blob.TransferValidationType {
	sum := md5.Sum(data)
	return blob.TransferValidationTypeMD5(sum[:])
}

func (s *store) Put(ctx context.Context, name string, data []byte, write object.Write) error {
	metadata, isFolder := map[string]*string{object.TagKey: &write.Tag}, strings.HasSuffix(name, "/")
	if isFolder {
		metadata[folderKey] = new("true")
	}
	var conditions blob.ModifiedAccessConditions
	if write.IfAbsent || isFolder { // a real folder cannot be replaced
		conditions.IfNoneMatch = new(azcore.ETagAny)
	} else if write.IfVersion != "" {
		conditions.IfMatch = new(azcore.ETag(write.IfVersion))
	}
	_, err := s.blob(name).Upload(ctx, bodyOf(data), &blockblob.UploadOptions{
		Metadata: metadata, TransactionalValidation: digest(data), AccessConditions: &blob.AccessConditions{ModifiedAccessConditions: &conditions},
	})
	if err = classify(err); isFolder && errors.Is(err, object.ErrCondition) {
		return nil
	}
	return err
}

func (s *store) Upload(_ context.Context, name, tag string) (object.Upload, error) {
	return upload{s.blob(name), tag}, nil
}

type upload struct {
	blob *blockblob.Client
	tag  string
}

// blockID has the tag, so that two uploads to one name cannot mix their blocks. All a blob's ids must be of one length.
func (u upload) blockID(index int) string {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s-%06d", u.tag, index))
}

func (u upload) Part(ctx context.Context, index int, data []byte) error {
	_, err := u.blob.StageBlock(ctx, u.blockID(index), bodyOf(data), &blockblob.StageBlockOptions{TransactionalValidation: digest(data)})
	return classify(err)
}

func (u upload) Finish(ctx context.Context, index int, data []byte) error {
	if err := u.Part(ctx, index, data); err != nil {
		return err
	}
	blocks := make([]string, index+1)
	for i := range blocks {
		blocks[i] = u.blockID(i)
	}
	_, err := u.blob.CommitBlockList(ctx, blocks, &blockblob.CommitBlockListOptions{Metadata: map[string]*string{object.TagKey: &u.tag}})
	return classify(err)
}

// Abort has no request to make: Azure drops blocks that stay uncommitted for a week.
func (upload) Abort(context.Context) error { return nil }
