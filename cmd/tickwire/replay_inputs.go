package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"

	"github.com/tickwire/tickwire/internal/table"
	"github.com/tickwire/tickwire/replay"
)

func replayInputs(in *invocation, r *replay.Reader, asJSON bool) (damage error) {
	header := r.Header()
	schema := header.Schemas[replay.InputSchema]
	if header.Kind != replay.KindRollback || schema == nil {
		return fmt.Errorf("this is a %q recording, and only a %q one has a table of inputs", header.Kind, replay.KindRollback)
	}
	rows := func(yield func([]string) bool) {
		var cells []string
		for input, err := range r.Inputs() {
			if damage = err; err != nil {
				return
			}
			cells = append(cells[:0], strconv.FormatUint(input.Frame, 10), strconv.Itoa(input.Player))
			for _, text := range schema.Format(input.Row) {
				cells = append(cells, text)
			}
			if !yield(cells) {
				return
			}
		}
	}
	columns := append([]string{"frame", "player"}, fieldNames(schema)...)
	var err error
	if asJSON {
		err = writeJSONRows(in.stdout, columns, rows, len(schema.Blobs()))
	} else {
		err = writeCSVRows(in.stdout, columns, rows)
	}
	return errors.Join(err, damage)
}

func writeCSVRows(out io.Writer, columns []string, rows iter.Seq[[]string]) error {
	w := table.NewWriter(out)
	if err := w.Write(columns...); err != nil {
		return err
	}
	for row := range rows {
		if err := w.Write(row...); err != nil {
			return err
		}
	}
	return w.Flush()
}

// writeJSONRows streams one object. The last texts columns are strings, whatever they
// look like, and the rest are numbers and booleans wherever JSON has one for them.
func writeJSONRows(out io.Writer, columns []string, rows iter.Seq[[]string], texts int) error {
	w := bufio.NewWriter(out)
	names, _ := json.Marshal(columns)
	fmt.Fprintf(w, `{"columns":%s,"rows":[`, names)
	separator, values := "", make([]any, len(columns))
	for row := range rows {
		for i, cell := range row {
			if values[i] = cell; i < len(row)-texts && json.Valid([]byte(cell)) {
				values[i] = json.RawMessage(cell)
			}
		}
		encoded, err := json.Marshal(values)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "%s%s", separator, encoded); err != nil {
			return err
		}
		separator = ","
	}
	fmt.Fprintln(w, "]}")
	return w.Flush()
}
