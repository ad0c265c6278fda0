package store

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/ncruces/go-sqlite3"
	sqlite "github.com/ncruces/go-sqlite3/driver"

	"assay/internal/lazy"
)

// connector opens SQLite connections that treat statements as PostgreSQL's driver does:
// $2 is the second argument wherever it stands, and a query is compiled once.
type connector string

func (connector) Driver() driver.Driver { return &sqlite.SQLite{} }

func (uri connector) Connect(context.Context) (driver.Conn, error) {
	conn, err := uri.Driver().Open(string(uri))
	if err != nil {
		return nil, err
	}
	c := &connection{sqliteConn: conn.(sqliteConn), idle: map[string]*statement{}}
	// Otherwise a query whose LIMIT is an argument is compiled at every use.
	if _, err := c.Raw().Config(sqlite3.DBCONFIG_ENABLE_QPSG, true); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

type sqliteConn interface {
	sqlite.Conn
	driver.ExecerContext
	driver.Validator
}

type sqliteStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
	driver.NamedValueChecker
}

const mostIdleStatements = 128

type connection struct {
	sqliteConn
	idle map[string]*statement
}

func (c *connection) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if s, ok := c.idle[query]; ok {
		delete(c.idle, query)
		return s, nil
	}
	s, err := c.sqliteConn.PrepareContext(ctx, numbered(query))
	if err != nil {
		return nil, err
	}
	return &statement{sqliteStmt: s.(sqliteStmt), conn: c, query: query}, nil
}

// CheckNamedValue leaves arguments to the statement, which converts them.
func (c *connection) CheckNamedValue(*driver.NamedValue) error { return nil }

func (c *connection) Close() error { return errors.Join(c.closeIdle(), c.sqliteConn.Close()) }

func (c *connection) closeIdle() (err error) {
	for _, s := range c.idle {
		err = errors.Join(err, s.sqliteStmt.Close())
	}
	clear(c.idle)
	return err
}

type statement struct {
	sqliteStmt
	conn  *connection
	query string
}

// Close keeps the statement for the next use of its query.
func (s *statement) Close() (err error) {
	if s.conn.idle[s.query] != nil || !s.conn.IsValid() {
		return s.sqliteStmt.Close()
	}
	if len(s.conn.idle) == mostIdleStatements {
		err = s.conn.closeIdle()
	}
	s.conn.idle[s.query] = s
	return err
}

var quotedOrArgument = lazy.Regexp(`'[^']*'|"[^"]*"|--.*|(?s:/\*.*?\*/)|\$\d`)

// numbered turns $2 into ?2. To SQLite $2 is a name, which it numbers in order of appearance.
func numbered(query string) string {
	return quotedOrArgument().ReplaceAllStringFunc(query, func(match string) string {
		if match[0] == '$' {
			return "?" + match[1:]
		}
		return match
	})
}
