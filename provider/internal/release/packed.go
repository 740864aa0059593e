package release

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"

	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
)

// PackedIDs is a list that is stored compressed, so that the book of the largest chart fits in its Secret.
type PackedIDs []object.ID

// MarshalJSON implements json.Marshaler.
func (ids PackedIDs) MarshalJSON() ([]byte, error) {
	packed, err := pack([]object.ID(ids))
	if err != nil {
		return nil, err
	}
	return json.Marshal(packed)
}

// UnmarshalJSON implements json.Unmarshaler.
func (ids *PackedIDs) UnmarshalJSON(encoded []byte) error {
	var packed []byte
	if err := json.Unmarshal(encoded, &packed); err != nil {
		return err
	}
	return unpack(packed, (*[]object.ID)(ids))
}

// pack gives gzipped JSON.
func pack[T any](value T) ([]byte, error) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	err := cmp.Or(json.NewEncoder(packer).Encode(value), packer.Close())
	return packed.Bytes(), err
}

func unpack[T any](packed []byte, into *T) error {
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	return json.NewDecoder(unpacker).Decode(into)
}
