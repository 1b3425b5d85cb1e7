(history) => {
  if (!history?.length) return;
  const unescaped = (html) => {
    const box = document.createElement("textarea");
    box.innerHTML = html;
    return box.value;
  };
  const lines = history.map(({ role, content }) => {
    const text = content.map((block) => unescaped(block.text ?? "")).join(" ");
    return `${role === "user" ? "User" : "Assistant"}: ${text}\n`;
  });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines, { type: "text/plain;charset=utf-8" }));
  link.download = "empbot-chat.txt";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
