package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"

	"github.com/hudi-go/hudi/internal/decode"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/templates"
)

type operation string

const (
	opUpsert         operation = "upsert"
	opInsert         operation = "insert"
	opBulkInsert     operation = "bulk_insert"
	opDelete         operation = "delete"
	opOverwrite      operation = "insert_overwrite"
	opOverwriteTable operation = "insert_overwrite_table"
)

var operations = map[operation]func(*table.Table, context.Context, table.Rows, ...table.WriteOption) (*table.Commit, error){
	opUpsert: (*table.Table).Upsert, opInsert: (*table.Table).Insert, opBulkInsert: (*table.Table).BulkInsert,
	opDelete: (*table.Table).Delete, opOverwrite: (*table.Table).OverwritePartitions, opOverwriteTable: (*table.Table).OverwriteTable,
}

var templateByName = map[string]func(*schema.Schema) table.Config{
	"frequent-updates": templates.FrequentUpdates, "rare-updates": templates.RareUpdates, "bulk-load": templates.BulkLoad,
}

// write is one run of the write command.
type write struct {
	cmd *cobra.Command

	op                            operation
	identity, storage, unrecorded *settings
	schemaFile, template          string
	sortBy                        []string
	metadata                      map[string]string
	allowMissing                  bool
	inputs                        inputs

	schema *schema.Schema // from schemaFile
	rows   decode.Concat
}

func writeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "write TABLE FILE...",
		Short: "Write files to a table as one commit, creating the table if need be",
		Long: `Write JSON, CSV, Parquet or Avro files to a table as one commit, and print that as a line of JSON.
A FILE of - is standard input. Text files may be gzipped.

The first write creates the table from its flags, with the schema of --schema or else of the files.
Later writes need none of those flags. If a write fails, nothing is committed.`,
		Example: `  hudi write orders orders.csv --key id --partition day --ordering ts
  hudi write orders orders.csv --key id --template frequent-updates --retain-hours 48
  hudi write orders changes-*.jsonl.gz
  hudi write orders cancelled.csv --op delete
  hudi write events e.parquet --op bulk_insert --partition at --time-format yyyy/MM/dd
  producer | hudi write orders - --input-format jsonl --metadata batch=42`,
		Args: arguments(2, math.MaxInt),
	}
	w := &write{cmd: cmd}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return atLocation(cmd.Context(), args[0], func(loc storage.Location) error { return w.run(cmd.Context(), loc, args[1:]) })
	}
	cmd.Flags().SortFlags = false
	oneOf("OP", opUpsert, opInsert, opBulkInsert, opDelete, opOverwrite, opOverwriteTable).define(cmd, &w.op, "op",
		"upsert (the default; insert on a table with no key), insert,\nbulk_insert, delete, insert_overwrite or insert_overwrite_table")
	verbatim("FILE").define(cmd, &w.schemaFile, "schema", "an Avro schema, for a new table or to evolve an existing one")
	fieldList.define(cmd, &w.sortBy, "sort-by", "order the new rows of each partition by these fields")
	boolean.define(cmd, &w.allowMissing, "allow-missing-fields", "let an upsert lack nullable columns, and erase their stored values")
	defineMetadata(cmd, &w.metadata)
	w.inputs.define(cmd)
	w.identity, w.unrecorded = defineSettings(cmd, identityFlags), defineSettings(cmd, unrecordedFlags)
	oneOf("NAME", slices.Collect(maps.Keys(templateByName))...).define(cmd, &w.template, "template",
		"frequent-updates, rare-updates or bulk-load: sets those of the\nflags below that suit such a load, unless they are given")
	w.storage = defineSettings(cmd, storageFlags, retentionFlags, upkeepFlags)
	cmd.Flags().Lookup("cdc").NoOptDefVal = "before_after"
	return cmd
}

func defineMetadata(cmd *cobra.Command, entries *map[string]string) {
	*entries = map[string]string{}
	syntax[map[string]string]{
		name: "KEY=VALUE",
		parse: func(entry string, entries map[string]string) (map[string]string, error) {
			key, value, found := strings.Cut(entry, "=")
			if !found || key == "" {
				return entries, errors.New("give KEY=VALUE")
			}
			entries[key] = value
			return entries, nil
		},
		format: formatMetadata,
	}.define(cmd, entries, "metadata", "an entry of your own to store in the commit; can be repeated")
}

func (w *write) run(ctx context.Context, loc storage.Location, files []string) (err error) {
	if w.template != "" {
		w.storage.presume(templateByName[w.template](nil))
	}
	if w.schemaFile != "" {
		if w.schema, err = readSchema(w.schemaFile); err != nil {
			return err
		}
	}
	defer w.inputs.close()
	if w.rows, err = w.inputs.open(ctx, files, w.cmd.InOrStdin()); err != nil {
		return err
	}
	t, err := table.Open(ctx, loc, tableOptions(w.cmd)...)
	if errors.Is(err, table.ErrNotFound) && w.op != opDelete {
		if err = w.toNewTable(ctx, loc); !errors.Is(err, errCreatedMeanwhile) {
			return err
		}
		t, err = table.Open(ctx, loc, tableOptions(w.cmd)...)
	}
	if err != nil {
		return err
	}
	return errors.Join(w.toExistingTable(ctx, t), t.Close(ctx))
}

func readSchema(path string) (*schema.Schema, error) {
	text, err := os.ReadFile(path)
	if err == nil {
		text, err = unicode.UTF8BOM.NewDecoder().Bytes(text)
	}
	if err != nil {
		return nil, err
	}
	s, err := schema.ParseAvro(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return meta.Without(s), nil
}

func (w *write) toNewTable(ctx context.Context, loc storage.Location) (err error) {
	config := table.Config{Schema: w.schema}
	for _, flags := range []*settings{w.identity, w.storage, w.unrecorded} {
		flags.apply(&config)
	}
	if w.op == opUpsert && len(config.Key) == 0 {
		return errors.New("an upsert needs a key: give the new table one with --key")
	}
	if config.Schema == nil {
		if config.Schema, err = decode.Infer(ctx, w.rows...); err != nil {
			return err
		}
		logger(w.cmd).InfoContext(ctx, "inferred the schema", "schema", config.Schema.String())
	}
	w.allowMissing = true // there are no stored values to erase
	return createFor(ctx, loc, config, tableOptions(w.cmd), w.commit)
}

func (w *write) toExistingTable(ctx context.Context, t *table.Table) error {
	if err := cmp.Or(
		w.identity.require(t, "that is fixed when a table is created"),
		w.storage.require(t, "change it with hudi configure"),
	); err != nil {
		return err
	}
	if err := w.unrecorded.save(ctx, t); err != nil {
		return err
	}
	return w.commit(ctx, t)
}

func (w *write) commit(ctx context.Context, t *table.Table) error {
	usual := opUpsert
	if len(t.Config().Key) == 0 {
		usual = opInsert
	}
	opts := []table.WriteOption{table.WithMetadata(w.metadata)}
	if w.schema != nil {
		opts = append(opts, table.WithSchema(w.schema))
	}
	if len(w.sortBy) > 0 {
		opts = append(opts, table.SortBy(w.sortBy...))
	}
	if w.allowMissing {
		opts = append(opts, table.AllowMissingFields())
	}
	commit, err := operations[cmp.Or(w.op, usual)](t, ctx, w.rows, opts...)
	if err != nil {
		return err
	}
	return printLine(w.cmd, commit)
}
