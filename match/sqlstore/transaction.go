//go:build !js

package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
)

// transaction implements store.Tx. It keeps its first error, and does nothing
// after that.
type transaction struct {
	ctx    context.Context
	sql    *sql.Tx
	err    error
	topics []string
}

func (tx *transaction) Notify(topic string) { tx.topics = append(tx.topics, topic) }

func (tx *transaction) exec(statement string, args ...any) {
	if tx.err == nil {
		_, tx.err = tx.sql.ExecContext(tx.ctx, statement, args...)
	}
}

// each calls scan for every row of a query.
func (tx *transaction) each(scan func(*sql.Rows) error, query string, args ...any) {
	if tx.err != nil {
		return
	}
	var rows *sql.Rows
	if rows, tx.err = tx.sql.QueryContext(tx.ctx, query, args...); tx.err != nil {
		return
	}
	defer rows.Close()
	for rows.Next() {
		if tx.err = scan(rows); tx.err != nil {
			return
		}
	}
	tx.err = rows.Err()
}

func (tx *transaction) number(query string, args ...any) (n int) {
	tx.each(func(rows *sql.Rows) error { return rows.Scan(&n) }, query, args...)
	return n
}

// records decodes the JSON that a query selects.
func records[T any](tx *transaction, query string, args ...any) (found []*T) {
	tx.each(func(rows *sql.Rows) error {
		var data sql.RawBytes
		if err := rows.Scan(&data); err != nil {
			return err
		}
		found = append(found, new(T))
		return json.Unmarshal(data, found[len(found)-1])
	}, query, args...)
	if tx.err != nil {
		return nil
	}
	return found
}

func first[T any](found []*T) *T {
	if len(found) == 0 {
		return nil
	}
	return found[0]
}

// layout is how one kind of record is kept: by id, as JSON, and beside it the
// columns that queries need.
type layout[T any] struct {
	get, put, remove string
	values           func(*T) []any
}

func newLayout[T any](table string, values func(*T) []any, columns ...string) *layout[T] {
	return &layout[T]{
		get:    "SELECT record FROM " + table + " WHERE id = $1",
		put:    upsert(table, []string{"id"}, append([]string{"record"}, columns...)),
		remove: "DELETE FROM " + table + " WHERE id = $1",
		values: values,
	}
}

func upsert(table string, key, rest []string) string {
	var places, updates []string
	for i := range len(key) + len(rest) {
		places = append(places, fmt.Sprint("$", i+1))
	}
	for _, column := range rest {
		updates = append(updates, column+" = excluded."+column)
	}
	list := func(items []string) string { return strings.Join(items, ", ") }
	return fmt.Sprintf("INSERT INTO %s (%s, %s) VALUES (%s) ON CONFLICT (%[2]s) DO UPDATE SET %[5]s", table, list(key), list(rest), list(places), list(updates))
}

// table implements store.Table.
type table[T any] struct {
	tx *transaction
	*layout[T]
}

func (t table[T]) Get(key string) *T { return first(records[T](t.tx, t.get, key)) }

func (t table[T]) Delete(key string) { t.tx.exec(t.remove, key) }

func (t table[T]) Put(key string, record *T) {
	data, err := json.Marshal(record)
	if t.tx.err == nil {
		t.tx.err = err
	}
	args := []any{key, string(data)}
	if t.values != nil {
		args = append(args, t.values(record)...)
	}
	t.tx.exec(t.put, args...)
}
