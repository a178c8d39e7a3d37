package maptally;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.util.Progressable;

/** Files on any of Hadoop's file systems, by URL. */
final class ClusterFiles {
  private static final int COPY_BYTES = 256 * 1024;

  private final Configuration conf;
  /** By scheme and authority. Those in Hadoop's own cache would keep the configuration of their first use. */
  private final Map<String, FileSystem> systems = new HashMap<>();

  ClusterFiles(Configuration conf) {
    this.conf = conf;
  }

  String home() throws IOException {
    return urlOf(systemOf("/").getHomeDirectory());
  }

  String qualify(String url) throws IOException {
    return urlOf(systemOf(url).makeQualified(new Path(url)));
  }

  /** Lets later reads in this folder see all that others have written. An Observer NameNode may be behind until then. */
  void catchUp(String folder) throws IOException {
    FileSystem system = systemOf(folder);
    // viewfs does not pass the call on.
    boolean isView = "viewfs".equals(system.getUri().getScheme());
    String authority = (isView ? system.resolvePath(new Path(folder)).toUri() : system.getUri()).getAuthority();
    for (FileSystem each : isView ? system.getChildFileSystems() : new FileSystem[] {system}) {
      try {
        if (Objects.equals(authority, each.getUri().getAuthority())) each.msync();
      } catch (UnsupportedOperationException | NoSuchMethodError | RemoteException hasNoObservers) {
        // The file system, the client or the NameNode does not know the call.
      }
    }
  }

  /** Empty if there is no such file. */
  Frame stat(String url) throws IOException {
    try {
      return Frame.of(describe(systemOf(url).getFileStatus(new Path(url))));
    } catch (FileNotFoundException absent) {
      return new Frame();
    }
  }

  Frame list(String url) throws IOException {
    Frame entries = new Frame();
    for (FileStatus status : systemOf(url).listStatus(new Path(url))) entries.add(describe(status));
    return entries;
  }

  FSDataInputStream open(String url) throws IOException {
    return systemOf(url).open(new Path(url));
  }

  byte[] read(String url, long position, int length) throws IOException {
    try (FSDataInputStream in = open(url)) {
      byte[] bytes = new byte[length];
      in.readFully(position, bytes);
      return bytes;
    }
  }

  /** A whole small file; no bytes if there is none. */
  byte[] load(String url) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (InputStream in = open(url)) {
      copy(in, bytes, () -> {});
    } catch (FileNotFoundException absent) {
      return new byte[0];
    }
    return bytes.toByteArray();
  }

  void save(String url, byte[] bytes) throws IOException {
    try (OutputStream out = create(url, true)) {
      out.write(bytes);
    }
  }

  void upload(String local, String url, boolean isPrivate, Progressable progress) throws IOException {
    try (InputStream in = new FileInputStream(local); OutputStream out = create(url, isPrivate)) {
      copy(in, out, progress);
    }
  }

  void download(String url, String local) throws IOException {
    try (InputStream in = open(url); OutputStream out = new FileOutputStream(local)) {
      copy(in, out, () -> {});
    }
  }

  /** Writes a zip archive of local files and folders, given as pairs of a name and a path. */
  void pack(String url, Frame entries) throws IOException {
    try (ZipOutputStream zip = new ZipOutputStream(create(url, true))) {
      zip.setLevel(Deflater.BEST_SPEED);
      for (int at = 0; at < entries.size(); at += 2) addTo(zip, entries.text(at), new File(entries.text(at + 1)));
    }
  }

  void makeFolder(String url, boolean isPrivate) throws IOException {
    FsPermission permission = isPrivate ? new FsPermission((short) 0700) : FsPermission.getDirDefault();
    if (!systemOf(url).mkdirs(new Path(url), permission)) throw new IOException("Cannot make the folder " + url);
  }

  /** With an empty owner, only the group changes. */
  void setOwner(String url, String owner, String group) throws IOException {
    systemOf(url).setOwner(new Path(url), owner.isEmpty() ? null : owner, group);
  }

  void setMode(String url, short mode) throws IOException {
    systemOf(url).setPermission(new Path(url), new FsPermission(mode));
  }

  /** The entries that the mode does not show. */
  Frame accessListOf(String url) throws IOException {
    Frame entries = new Frame();
    for (AclEntry entry : systemOf(url).getAclStatus(new Path(url)).getEntries()) entries.add(entry.toStringStable());
    return entries;
  }

  /** The entries are joined by commas. */
  void setAccessList(String url, String entries) throws IOException {
    systemOf(url).removeAcl(new Path(url));
    if (!entries.isEmpty()) systemOf(url).modifyAclEntries(new Path(url), AclEntry.parseAclSpec(entries, true));
  }

  /** Fails if the target exists, where FileSystem.rename would move the source inside it. */
  void rename(String from, String to) throws IOException {
    FileContext.getFileContext(new Path(qualify(from)).toUri(), conf).rename(new Path(from), new Path(to));
  }

  void remove(String url) throws IOException {
    systemOf(url).delete(new Path(url), true);
  }

  synchronized FileSystem systemOf(String url) throws IOException {
    URI uri = new Path(url).toUri();
    String origin = uri.getScheme() + "://" + uri.getAuthority();
    if (!systems.containsKey(origin)) systems.put(origin, FileSystem.newInstance(uri, conf));
    return systems.get(origin);
  }

  /** Hadoop writes viewfs:///a as viewfs:/a, which to the driver is a local path. Only file:/a is one. */
  private static String urlOf(Path path) {
    URI uri = path.toUri();
    if (uri.getAuthority() != null || uri.getScheme().equals("file")) return path.toString();
    return uri.getScheme() + "://" + uri.getPath();
  }

  /** Makes no parents, so an attempt that outlives its job cannot bring back a folder that has been removed. */
  private OutputStream create(String url, boolean isPrivate) throws IOException {
    FileSystem system = systemOf(url);
    Path path = new Path(url);
    FsPermission permission = isPrivate ? new FsPermission((short) 0600) : FsPermission.getFileDefault();
    return system.createNonRecursive(
        path, permission, true, COPY_BYTES, system.getDefaultReplication(path), system.getDefaultBlockSize(path), null);
  }

  private static Frame describe(FileStatus status) {
    return Frame.of(
        status.getPath().getName(), status.isDirectory(), status.getLen(), status.getModificationTime(),
        status.getPermission().toShort(), status.getOwner(), status.getGroup(), status.hasAcl(), status.isEncrypted(),
        status instanceof HdfsFileStatus ? ((HdfsFileStatus) status).getFileId() : 0L);
  }

  private static void addTo(ZipOutputStream zip, String name, File file) throws IOException {
    zip.putNextEntry(new ZipEntry(file.isDirectory() ? name + "/" : name));
    if (!file.isDirectory()) Files.copy(file.toPath(), zip);
    else for (File child : FileUtil.listFiles(file)) addTo(zip, name + "/" + child.getName(), child);
  }

  private static void copy(InputStream in, OutputStream out, Progressable progress) throws IOException {
    byte[] buffer = new byte[COPY_BYTES];
    for (int length; (length = in.read(buffer)) >= 0; progress.progress()) out.write(buffer, 0, length);
  }
}
