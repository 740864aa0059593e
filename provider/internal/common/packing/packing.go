// Package packing stores values as gzipped JSON.
package packing

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
)

// Pack encodes a value.
func Pack[T any](value T) ([]byte, error) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	err := cmp.Or(json.NewEncoder(packer).Encode(value), packer.Close())
	return packed.Bytes(), err
}

// Unpack decodes what Pack has encoded.
func Unpack[T any](packed []byte, into *T) error {
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	return json.NewDecoder(unpacker).Decode(into)
}
