package view

import "testing"

func FuzzParseName(f *testing.F) {
	f.Add("00000003-6f1c-4a5e-9d7b-0_1-0-1_20240131150405000.parquet")
	f.Add(".6f1c-0_20240131150405000.log.12_0-25-31")
	f.Add(".6f1c-0_20240131150405.log.1_0-0-0.cdc")
	f.Add(".6f1c-0_20240131150405.log.1")
	f.Fuzz(func(t *testing.T, text string) {
		name, ok := ParseName(text)
		if !ok || name.Token == "" { // as in old logs, which we never name
			return
		}
		GroupID{FileID: name.FileID}.Bucket()
		if again, ok := ParseName(name.String()); !ok || again != name {
			t.Errorf("%q is read as %#v, whose own name is read as %#v", text, name, again)
		}
	})
}
