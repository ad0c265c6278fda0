package safetext

// A text that is ready to post can wait in the host's own database, for a job's next attempt.
// Only gob can make one in this way, and nothing from outside is ever read as gob.

// GobEncode implements [encoding/gob.GobEncoder].
func (m Markdown) GobEncode() ([]byte, error) { return []byte(m.source), nil }

// GobDecode implements [encoding/gob.GobDecoder].
func (m *Markdown) GobDecode(stored []byte) error { m.source = string(stored); return nil }

// GobEncode implements [encoding/gob.GobEncoder].
func (t Title) GobEncode() ([]byte, error) { return []byte(t.text), nil }

// GobDecode implements [encoding/gob.GobDecoder].
func (t *Title) GobDecode(stored []byte) error { t.text = string(stored); return nil }

// GobEncode implements [encoding/gob.GobEncoder].
func (d Description) GobEncode() ([]byte, error) { return []byte(d.text), nil }

// GobDecode implements [encoding/gob.GobDecoder].
func (d *Description) GobDecode(stored []byte) error { d.text = string(stored); return nil }
