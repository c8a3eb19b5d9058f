package schema_test

import (
	"fmt"
	"log"
	"time"

	"github.com/hudi-go/hudi/schema"
)

func ExampleOf() {
	type Order struct {
		ID    int64     `hudi:"id,key"`
		Total string    `hudi:"total,decimal(10,2)"`
		Day   time.Time `hudi:"day,date,partition"`
		Note  *string   `hudi:"note"`
	}
	s := schema.Of[Order]()
	for _, field := range s.Fields() {
		fmt.Println(field.Name, field.Type, field.Type.Nullable)
	}
	fmt.Println(s.Roles().Key, s.Roles().Partition)
	// Output:
	// id long false
	// total decimal(10,2) false
	// day date false
	// note string true
	// [id] [day]
}

func ExampleParseAvro() {
	s, err := schema.ParseAvro(`{"type": "record", "name": "order", "fields": [
		{"name": "id", "type": "long"},
		{"name": "note", "type": ["null", "string"], "default": null}
	]}`)
	if err != nil {
		log.Fatal(err)
	}
	for _, field := range s.Arrow().Fields() {
		fmt.Println(field.Name, field.Type, field.Nullable)
	}
	// Output:
	// id int64 false
	// note utf8 true
}

func ExampleSchema_Evolve() {
	stored := schema.New(schema.Field{Name: "count", Type: &schema.Type{Kind: schema.Int}})
	evolved, err := stored.Evolve(schema.New(
		schema.Field{Name: "price", Type: schema.DecimalOf(10, 2).OrNull()},
		schema.Field{Name: "count", Type: &schema.Type{Kind: schema.Long}},
	))
	if err != nil {
		log.Fatal(err)
	}
	for _, field := range evolved.Fields() {
		fmt.Println(field.Name, field.Type)
	}
	// Output:
	// count long
	// price decimal(10,2)
}
