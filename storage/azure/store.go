package azure

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/hudi-go/hudi/storage/internal/object"
	"github.com/hudi-go/hudi/storage/internal/retry"
)

// folderKey is the metadata entry of a blob that stands for a folder, whose name has no slash at its end.
// Hadoop's connectors write such blobs, and a hierarchical namespace shows its folders as them.
const folderKey = "hdi_isfolder"

type store struct {
	container *container.Client
	http      *http.Client
	url       string // without a signature
}

func (s *store) Traits() object.Traits { return object.Traits{Identity: [2]string{"azure", s.url}} }

func (s *store) Close() error {
	s.http.CloseIdleConnections()
	return nil
}

func (s *store) blob(name string) *blockblob.Client {
	return s.container.NewBlockBlobClient(strings.TrimSuffix(name, "/"))
}

// classify keeps only the code of a reply, whose message can quote the signature.
func classify(err error) error {
	reply, replied := errors.AsType[*azcore.ResponseError](err)
	switch {
	case err == nil:
		return nil
	case !replied:
		return object.NetworkError(err)
	case bloberror.HasCode(err, bloberror.ContainerNotFound):
		return object.ErrNoBucket
	case bloberror.HasCode(err, bloberror.BlobAlreadyExists):
		return object.ErrCondition
	case bloberror.HasCode(err, bloberror.MD5Mismatch):
		return retry.Transient(errors.New(reply.ErrorCode))
	}
	return object.StatusError(reply.StatusCode, reply.ErrorCode)
}

func valueOf[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}

// lookUp ignores case, which HTTP does not keep.
func lookUp(metadata map[string]*string, key string) string {
	for name, value := range metadata {
		if strings.EqualFold(name, key) {
			return valueOf(value)
		}
	}
	return ""
}

func (s *store) Get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, object.Info, error) {
	out, err := s.blob(name).DownloadStream(ctx, &blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: offset, Count: max(length, 0)}})
	if err != nil {
		return nil, object.Info{}, classify(err)
	}
	return out.Body, object.Info{Size: valueOf(out.ContentLength), Version: string(valueOf(out.ETag))}, nil
}

func (s *store) Head(ctx context.Context, name string) (object.Info, error) {
	out, err := s.blob(name).GetProperties(ctx, nil)
	return object.Info{
		Name: name, Size: valueOf(out.ContentLength), Modified: valueOf(out.LastModified),
		Version: string(valueOf(out.ETag)), Tag: lookUp(out.Metadata, object.TagKey),
	}, classify(err)
}

func (s *store) List(ctx context.Context, query object.Query) (page object.Page, err error) {
	blobs, next, err := s.listBlobs(ctx, query)
	for _, listed := range blobs {
		properties := valueOf(listed.Properties)
		info := object.Info{Name: valueOf(listed.Name), Size: valueOf(properties.ContentLength), Modified: valueOf(properties.LastModified)}
		if strings.EqualFold(lookUp(listed.Metadata, folderKey), "true") {
			info.Name = strings.TrimSuffix(info.Name, "/") + "/"
		}
		page.Objects = append(page.Objects, info)
	}
	page.Next = valueOf(next)
	return page, classify(err)
}

func (s *store) listBlobs(ctx context.Context, query object.Query) (blobs []*container.BlobItem, next *string, err error) {
	include, limit := container.ListBlobsInclude{Metadata: true}, new(int32(query.Limit))
	var marker *string
	if query.Token != "" {
		marker = &query.Token
	}
	if query.Shallow {
		options := &container.ListBlobsHierarchyOptions{Include: include, Prefix: &query.Prefix, Marker: marker, MaxResults: limit}
		out, err := s.container.NewListBlobsHierarchyPager("/", options).NextPage(ctx)
		return valueOf(out.Segment).BlobItems, out.NextMarker, err
	}
	options := &container.ListBlobsFlatOptions{Include: include, Prefix: &query.Prefix, Marker: marker, MaxResults: limit}
	out, err := s.container.NewListBlobsFlatPager(options).NextPage(ctx)
	return valueOf(out.Segment).BlobItems, out.NextMarker, err
}

func (s *store) Delete(ctx context.Context, name string) error {
	_, err := s.blob(name).Delete(ctx, nil)
	return classify(err)
}
