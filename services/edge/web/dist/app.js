document.getElementById("app").textContent = "The approval page is not built yet.";
