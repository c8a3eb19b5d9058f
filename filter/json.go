package filter

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"time"
)

// plainExpr has Expr's fields without its methods.
type plainExpr Expr

// tagged is the JSON of a value that would otherwise come back as a string or a number with another meaning.
type tagged struct {
	Bytes    *[]byte        `json:"bytes,omitempty"`
	Time     *time.Time     `json:"time,omitempty"`
	Duration *time.Duration `json:"duration,omitempty"`
	Float    string         `json:"float,omitempty"` // NaN or an infinity
}

func tag(value any) any {
	switch v := value.(type) {
	case []byte:
		return tagged{Bytes: new(append([]byte{}, v...))}
	case time.Time:
		return tagged{Time: &v}
	case time.Duration:
		return tagged{Duration: &v}
	case float32:
		if _, special := tag(float64(v)).(tagged); special {
			return tag(float64(v))
		}
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return tagged{Float: strconv.FormatFloat(v, 'g', -1, 64)}
		}
	}
	return value
}

func untag(text json.RawMessage) (value any, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if decoder.UseNumber(); !bytes.HasPrefix(text, []byte("{")) {
		err := decoder.Decode(&value)
		return value, err
	}
	var t tagged
	switch err := decoder.Decode(&t); {
	case err != nil:
		return nil, err
	case t.Bytes != nil:
		return *t.Bytes, nil
	case t.Time != nil:
		return *t.Time, nil
	case t.Duration != nil:
		return *t.Duration, nil
	}
	return strconv.ParseFloat(t.Float, 64)
}

// MarshalJSON implements [json.Marshaler].
func (e Expr) MarshalJSON() ([]byte, error) {
	e.Values = slices.Clone(e.Values)
	for i, value := range e.Values {
		e.Values[i] = tag(value)
	}
	return json.Marshal(plainExpr(e))
}

// UnmarshalJSON implements [json.Unmarshaler]. Numbers stay exact.
func (e *Expr) UnmarshalJSON(text []byte) (err error) {
	var stored struct {
		plainExpr
		Values []json.RawMessage `json:"values"`
	}
	err = json.Unmarshal(text, &stored)
	*e = Expr(stored.plainExpr)
	for i := 0; i < len(stored.Values) && err == nil; i++ {
		e.Values = append(e.Values, nil)
		e.Values[i], err = untag(stored.Values[i])
	}
	return err
}
