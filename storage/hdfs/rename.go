package hdfs

import (
	"reflect"

	"github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/hudi-go/hudi/internal/errs"
)

// renamer makes the name node's rename2 call, the one step in which a whole file can take a name only if it is free.
// The client's Rename always overwrites, and its Create shows a file before its content, so
// this borrows the client's private connection, and finds its private messages by their names on the wire.
type renamer struct {
	namenode       connection
	request, reply protoreflect.MessageType
}

type connection interface {
	Execute(method string, request, reply proto.Message) error
}

func newRenamer(client *hdfs.Client) (r renamer, err error) {
	if field := reflect.ValueOf(client).Elem().FieldByName("namenode"); field.Kind() == reflect.Pointer {
		r.namenode, _ = reflect.TypeAssert[connection](reflect.NewAt(field.Type().Elem(), field.UnsafePointer()))
	}
	r.request, _ = protoregistry.GlobalTypes.FindMessageByName("hadoop.hdfs.Rename2RequestProto")
	r.reply, _ = protoregistry.GlobalTypes.FindMessageByName("hadoop.hdfs.Rename2ResponseProto")
	if r.namenode == nil || r.request == nil || r.reply == nil {
		return r, errs.New(errs.Unsupported, "this version of github.com/colinmarc/hdfs cannot rename safely: build with the one that this module requires")
	}
	return r, nil
}

func (r renamer) rename(from, to string, overwrite bool) error {
	request := r.request.New()
	fields := request.Descriptor().Fields()
	request.Set(fields.ByName("src"), protoreflect.ValueOfString(from))
	request.Set(fields.ByName("dst"), protoreflect.ValueOfString(to))
	request.Set(fields.ByName("overwriteDest"), protoreflect.ValueOfBool(overwrite))
	return r.namenode.Execute("rename2", request.Interface(), r.reply.New().Interface())
}
