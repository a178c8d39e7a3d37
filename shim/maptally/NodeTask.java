package maptally;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskType;

/**
 * One attempt: starts Node.js, serves its requests, and leaves a note of how it ended for the driver and for later
 * attempts. See shim-channel.ts for the requests and attempt-note.ts for the note.
 */
class NodeTask implements Closeable {
  /** Each new ApplicationMaster numbers attempts from the next multiple of this. */
  private static final int ATTEMPTS_PER_MASTER = 1000;

  final File scratch;
  /** See Shuffle. */
  long shuffleSum;
  private final TaskAttemptContext context;
  private final TaskAttemptID id;
  private final String phase;
  private final String folder;
  private final ClusterFiles files;
  private final CounterMirror mirror;
  private final StringBuilder log = new StringBuilder();
  private String spanStart = "";
  private String inputUrl;
  private FSDataInputStream input;

  NodeTask(TaskAttemptContext context) throws IOException {
    this.context = context;
    id = context.getTaskAttemptID();
    phase = id.getTaskType() == TaskType.MAP ? "map" : "reduce";
    folder = context.getConfiguration().getRaw("maptally.submission.folder");
    files = new ClusterFiles(context.getConfiguration());
    mirror = new CounterMirror(context, files, folder + "/counters");
    scratch = Files.createTempDirectory(Paths.get("").toAbsolutePath(), "scratch").toFile();
  }

  void progressed(float share) throws IOException, InterruptedException {}

  void shuffle(Frame run) throws IOException, InterruptedException {
    throw new IOException("Only a map has output to shuffle");
  }

  final void run(String assignment) throws IOException, InterruptedException {
    Frame start = Frame.of(phase, id.getTaskID().getId(), id.getId(), scratch, assignment);
    for (int earlier = id.getId() - id.getId() % ATTEMPTS_PER_MASTER; earlier < id.getId(); earlier++) {
      start.add(files.load(noteOf(earlier)));
    }
    NodeProcess node = new NodeProcess(context, phase);
    node.send(start);
    Frame message;
    while ((message = node.receive()) != null && !message.text(0).equals("ended")) {
      Frame reply = serve(message.text(0), message.from(1));
      if (reply != null) node.send(reply);
    }
    Frame note = Frame.of(message == null ? null : message.bytes(1), message == null ? node.ending() : null);
    File trace = new File(scratch, "trace");
    note.add(spanStart, trace.exists() ? Files.readAllBytes(trace.toPath()) : null, node.output(), log, shuffleSum);
    files.save(noteOf(id.getId()), note.toBytes());
    String problem = message == null ? "Node.js ended early: " + node.ending() : message.text(2);
    if (!problem.isEmpty()) throw new IOException(problem);
  }

  /** Returns null for a message that wants no reply. */
  private Frame serve(String verb, Frame given) throws IOException, InterruptedException {
    switch (verb) {
      case "progress":
        progressed(Float.parseFloat(given.text(0)));
        if (!given.text(1).isEmpty()) context.setStatus(given.text(1));
        return null;
      case "counters":
        mirror.set(given);
        return null;
      case "span":
        spanStart = given.text(0);
        return null;
      case "log":
        log.append(given.text(0));
        System.out.print(given.text(1));
        return null;
      case "shuffle":
        shuffle(given);
        return Frame.of("ok");
      default:
        try {
          return Frame.of("ok", useFiles(verb, given));
        } catch (IOException error) {
          return Frame.error(error);
        }
    }
  }

  private byte[] useFiles(String verb, Frame given) throws IOException {
    if (verb.equals("read")) return read(given.text(0), given.number(1), (int) given.number(2));
    if (verb.equals("save")) files.save(given.text(0), given.bytes(1));
    else files.upload(given.text(0), given.text(1), given.text(2).equals("private"), context);
    return null;
  }

  /** The stream stays open, since most reads go on where the last one ended. */
  private byte[] read(String url, long position, int length) throws IOException {
    if (!url.equals(inputUrl)) {
      if (input != null) input.close();
      input = files.open(url);
      inputUrl = url;
    }
    if (input.getPos() != position) input.seek(position);
    byte[] bytes = new byte[length];
    int filled = 0;
    for (int more; filled < length && (more = input.read(bytes, filled, length - filled)) >= 0; ) filled += more;
    return filled == length ? bytes : Arrays.copyOf(bytes, filled);
  }

  private String noteOf(int attempt) {
    return folder + "/notes/" + phase + "-" + id.getTaskID().getId() + "-" + attempt;
  }

  @Override
  public final void close() throws IOException {
    FileUtil.fullyDelete(scratch);
    if (input != null) input.close();
  }
}
