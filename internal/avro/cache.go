package avro

import "sync"

var codecs = struct {
	sync.Mutex
	bySchema map[string]*Codec
}{bySchema: map[string]*Codec{}}

// CodecFor is NewCodec for the schemas that every log block and timeline file repeats.
func CodecFor(schemaText string) (codec *Codec, err error) {
	const most = 64
	codecs.Lock()
	defer codecs.Unlock()
	if codec = codecs.bySchema[schemaText]; codec != nil {
		return codec, nil
	}
	if codec, err = NewCodec(schemaText); err == nil {
		if len(codecs.bySchema) == most {
			clear(codecs.bySchema)
		}
		codecs.bySchema[schemaText] = codec
	}
	return codec, err
}
