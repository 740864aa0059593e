package record

import (
	"encoding/json"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/packing"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// PackedIDs is a list that is stored compressed, so that the record of the largest chart fits in its Secret.
type PackedIDs []object.ID

// MarshalJSON implements json.Marshaler.
func (ids PackedIDs) MarshalJSON() ([]byte, error) {
	packed, err := packing.Pack([]object.ID(ids))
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
	return packing.Unpack(packed, (*[]object.ID)(ids))
}
