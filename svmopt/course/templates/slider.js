// A notebook may show several sliders, and runs this once for each.
document.querySelectorAll(".svmopt .smo").forEach((figure) => {
  const input = figure.querySelector("input");
  input.oninput = () => {
    for (const frame of figure.querySelectorAll("[data-frame]")) {
      frame.classList.toggle("off", frame.dataset.frame !== input.value);
    }
  };
});
