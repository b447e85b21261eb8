//go:build unix

package postgres

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

const (
	anyMajor = 0
	// downloadMajor is what a new data directory gets on a machine with no PostgreSQL.
	downloadMajor = 18
)

// installPatterns are where Debian, the PostgreSQL project's RPMs and Homebrew put the server, all off the PATH.
var installPatterns = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
}

var downloads = map[int]embeddedpostgres.PostgresVersion{
	15: embeddedpostgres.V15,
	16: embeddedpostgres.V16,
	17: embeddedpostgres.V17,
	18: embeddedpostgres.V18,
}

var versionOutput = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// programs is one installation of PostgreSQL.
type programs struct {
	dir   string
	major int
}

func (p programs) path(name string) string { return filepath.Join(p.dir, name) }

// finder locates PostgreSQL's programs.
type finder struct {
	account account
	log     *slog.Logger
	dirs    []string
	// provider downloads into cacheDir() unless it names a directory.
	provider embeddedpostgres.DownloadProvider
}

func newFinder(a account, log *slog.Logger, mirror string) finder {
	// A relative entry would run whatever the working directory holds.
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	for _, pattern := range installPatterns {
		matches, _ := filepath.Glob(pattern)
		slices.Reverse(matches) // Newest first.
		dirs = append(dirs, matches...)
	}
	return finder{account: a, log: log, dirs: dirs, provider: embeddedpostgres.DownloadProvider{BaseURL: mirror}}
}

// find returns the first installation of that major version, or else downloads one.
func (f finder) find(ctx context.Context, major int) (programs, error) {
	for _, dir := range f.dirs {
		if p, err := f.inspect(ctx, dir); err == nil && (p.major == major || major == anyMajor && p.major >= oldestMajor) {
			return p, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return programs{}, err
	}

	if major != anyMajor {
		p, err := f.download(ctx, major)
		if err != nil {
			return p, fmt.Errorf("the data directory was created by PostgreSQL %d, which is not installed "+
				"and could not be downloaded (%w): install PostgreSQL %d", major, err, major)
		}
		return p, nil
	}
	p, err := f.download(ctx, downloadMajor)
	if err != nil {
		return p, fmt.Errorf("no PostgreSQL %d or later is installed, and none could be downloaded (%w): "+
			"install it (apt install postgresql, or brew install postgresql@%d), or use --database-url",
			oldestMajor, err, downloadMajor)
	}
	return p, nil
}

// inspect asks the server in dir for its version. It asks as the account, which may be unable to run it.
func (f finder) inspect(ctx context.Context, dir string) (programs, error) {
	initdb, err := filepath.EvalSymlinks(filepath.Join(dir, "initdb"))
	if err != nil {
		return programs{}, err
	}
	p := programs{dir: filepath.Dir(initdb)}
	output, err := f.account.command(ctx, p.path("postgres"), "--version").CombinedOutput()
	match := versionOutput.FindSubmatch(output)
	if err != nil {
		return programs{}, fmt.Errorf("run %s: %w: %s", p.path("postgres"), err, output)
	}
	if match == nil {
		return programs{}, fmt.Errorf("%s printed no version", p.path("postgres"))
	}
	p.major, err = strconv.Atoi(string(match[1]))
	return p, err
}

func (f finder) download(ctx context.Context, major int) (programs, error) {
	version, ok := downloads[major]
	if !ok {
		return programs{}, fmt.Errorf("this release knows no download of PostgreSQL %d", major)
	}
	provider := f.provider
	if provider.CacheDir == "" {
		var err error
		if provider.CacheDir, err = cacheDir(); err != nil {
			return programs{}, err
		}
	}

	request := embeddedpostgres.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH}
	cached := provider
	cached.Offline = true
	installation, err := cached.Acquire(ctx, request)
	if err != nil {
		f.log.Info("PostgreSQL is not installed; downloading it", "version", string(version), "cache", provider.CacheDir)
		if installation, err = provider.Acquire(ctx, request); err != nil {
			return programs{}, err
		}
	}
	// The lease only guards against pruning, and nothing prunes this cache.
	if err := installation.Release(); err != nil {
		return programs{}, err
	}
	if f.account.credential != nil {
		if err := shareWithAll(provider.CacheDir, filepath.Base(filepath.Dir(installation.Dir))); err != nil {
			return programs{}, err
		}
	}
	return f.inspect(ctx, filepath.Join(installation.Dir, "bin"))
}

// cacheDir keeps root's downloads out of its home, which the account cannot enter.
func cacheDir() (string, error) {
	if os.Geteuid() == 0 {
		return "/var/cache/postmq", nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "postmq"), err
}

// shareWithAll lets the account read and run one entry of the cache, which is unpacked for its owner alone.
func shareWithAll(cache, entry string) error {
	const everyone = 0o755
	root, err := os.OpenRoot(cache)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := root.Chmod(".", everyone); err != nil {
		return err
	}
	return fs.WalkDir(root.FS(), entry, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.Type()&fs.ModeSymlink != 0 {
			return err
		}
		return root.Chmod(path, everyone)
	})
}
