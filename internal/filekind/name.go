// Package filekind tells source from binaries, lockfiles and generated code.
package filekind

import (
	"path"
	"strings"
)

type set map[string]bool

func setOf(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

var (
	lockfiles = setOf(`
		package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock
		go.sum go.work.sum Cargo.lock Gemfile.lock composer.lock mix.lock pubspec.lock flake.lock
		poetry.lock Pipfile.lock uv.lock pdm.lock pixi.lock conda-lock.yml packages.lock.json paket.lock
		gradle.lockfile Podfile.lock Package.resolved Cartfile.resolved .terraform.lock.hcl MODULE.bazel.lock`)

	binaryExtensions = setOf(`
		png jpg jpeg gif webp avif heic bmp ico icns tif tiff psd
		mp3 mp4 m4a mov avi mkv webm wav ogg flac
		ttf otf ttc woff woff2 eot pdf doc docx xls xlsx ppt pptx odt ods odp
		zip gz tgz bz2 xz zst br 7z rar tar jar war whl apk deb rpm dmg iso
		exe dll so dylib a o obj lib class pyc wasm bin dat mo der p12 pfx jks
		db sqlite sqlite3 parquet avro npy npz pkl pt onnx safetensors`)

	codeExtensions = setOf(`
		go py pyi js mjs cjs jsx ts mts cts tsx vue svelte java kt kts scala groovy gradle clj
		c h cc cpp cxx hh hpp m mm cs fs vb swift rs zig rb rake php pl pm lua r jl dart
		ex exs erl hs ml nim sol sql sh bash zsh fish ps1 psm1 bat cmd vbs tf hcl nix bzl cmake mk s asm
		html htm erb jsp proto graphql`)

	codeNames = setOf(`makefile gnumakefile dockerfile containerfile jenkinsfile rakefile gemfile vagrantfile justfile configure`)

	settingExtensions = setOf(`json jsonc yml yaml toml ini cfg conf properties env xml plist mod css scss less svg`)

	proseExtensions = setOf(`md mdx markdown rst adoc txt csv tsv po`)

	testFolders = setOf(`test tests testdata __tests__ spec specs fixtures e2e`)
)

func extension(name string) string {
	return strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
}

// IsLockfile reports whether a package manager writes the file with this name.
func IsLockfile(name string) bool {
	return lockfiles[path.Base(name)]
}

// IsCode reports whether name is that of a program's source.
func IsCode(name string) bool {
	base := strings.ToLower(path.Base(name))
	return codeExtensions[extension(name)] || codeNames[base] || strings.HasPrefix(base, "dockerfile.")
}

// IsProse reports whether name is that of a document or a table.
func IsProse(name string) bool {
	return proseExtensions[extension(name)]
}

// IsTest reports whether name follows a convention for tests or their data.
func IsTest(name string) bool {
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		if testFolders[folder] {
			return true
		}
	}
	return Stem(name) != bareName(name)
}

// Stem returns the part of a name that a file shares with its tests and headers:
// "parser" for parser.go, parser_test.go and test_parser.py alike.
func Stem(name string) string {
	stem := strings.TrimPrefix(bareName(name), "test_")
	for _, suffix := range []string{"_test", "_spec", ".test", ".spec", "Test", "Tests"} {
		stem = strings.TrimSuffix(stem, suffix)
	}
	return stem
}

func bareName(name string) string {
	return strings.TrimSuffix(path.Base(name), path.Ext(name))
}
