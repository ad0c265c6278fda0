package filekind

import (
	"slices"
	"strings"
)

// signature is the bytes that files with some extensions have at an offset.
type signature struct {
	extensions set
	at         int
	magic      string
}

// signatures cover the formats whose files can be mostly text or padding. Files of
// the others are known by their noise.
var signatures = []signature{
	{setOf("png ico"), 0, "\x89PNG\r\n\x1a\n"},
	{setOf("jpg jpeg"), 0, "\xff\xd8\xff"},
	{setOf("gif"), 0, "GIF87a"},
	{setOf("gif"), 0, "GIF89a"},
	{setOf("webp wav avi"), 0, "RIFF"},
	{setOf("avif heic mp4 m4a mov"), 4, "ftyp"},
	{setOf("bmp"), 0, "BM"},
	{setOf("ico"), 0, "\x00\x00\x01\x00"},
	{setOf("tif tiff"), 0, "II*\x00"},
	{setOf("tif tiff"), 0, "MM\x00*"},
	{setOf("psd"), 0, "8BPS\x00"},
	{setOf("mp3"), 0, "ID3"},
	{setOf("ttf otf"), 0, "\x00\x01\x00\x00"},
	{setOf("ttf otf"), 0, "OTTO\x00"},
	{setOf("ttc"), 0, "ttcf\x00"},
	{setOf("woff"), 0, "wOFF"},
	{setOf("woff2"), 0, "wOF2"},
	{setOf("eot"), 34, "LP"},
	{setOf("pdf"), 0, "%PDF-"},
	{setOf("doc xls ppt"), 0, "\xd0\xcf\x11\xe0"},
	{setOf("zip jar war whl apk docx xlsx pptx odt ods odp npz pt"), 0, "PK\x03\x04"},
	{setOf("zip jar"), 0, "PK\x05\x06"},
	{setOf("gz tgz"), 0, "\x1f\x8b"},
	{setOf("bz2"), 0, "BZh"},
	{setOf("xz"), 0, "\xfd7zXZ\x00"},
	{setOf("zst"), 0, "\x28\xb5\x2f\xfd"},
	{setOf("7z"), 0, "7z\xbc\xaf\x27\x1c"},
	{setOf("rar"), 0, "Rar!\x1a\x07"},
	{setOf("tar"), 257, "ustar"},
	{setOf("a o lib deb"), 0, "!<arch>\n"},
	{setOf("exe dll"), 0, "MZ"},
	{setOf("so o bin"), 0, "\x7fELF"},
	{setOf("dylib so o bin"), 0, "\xcf\xfa\xed\xfe"},
	{setOf("class dylib"), 0, "\xca\xfe\xba\xbe"},
	{setOf("pyc"), 2, "\r\n"},
	{setOf("wasm"), 0, "\x00asm"},
	{setOf("mo"), 0, "\xde\x12\x04\x95"},
	{setOf("db sqlite sqlite3"), 0, "SQLite format 3\x00"},
	{setOf("parquet"), 0, "PAR1"},
	{setOf("avro"), 0, "Obj\x01"},
	{setOf("npy"), 0, "\x93NUMPY"},
	{setOf("pkl pt"), 0, "\x80"},
}

// hasMagic reports whether content starts as a file with this name should.
func hasMagic(name, content string) bool {
	ext := extension(name)
	return slices.ContainsFunc(signatures, func(s signature) bool {
		return s.extensions[ext] && strings.HasPrefix(content[min(s.at, len(content)):], s.magic)
	})
}
